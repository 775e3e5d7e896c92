"""Pictures and text of episodes. pygame is imported only by the modules that draw."""

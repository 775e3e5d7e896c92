"""The grid world: what it holds (`state`) and how actions change it (`rules`)."""

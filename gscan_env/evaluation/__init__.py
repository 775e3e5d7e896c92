"""Rolling policies out and scoring them."""

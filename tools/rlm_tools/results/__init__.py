"""What tools give back, and their record of what they read."""

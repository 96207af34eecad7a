"""Private: advice on one box, and on which box to buy."""

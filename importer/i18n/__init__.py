"""Write sentences for admins, and translate them into each reader's language."""

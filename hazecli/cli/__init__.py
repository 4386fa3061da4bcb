"""One file a command. These files parse and print, and import numerical libraries only when a command runs."""

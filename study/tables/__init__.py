"""Tables of text, read from files as people save them."""

"""One module per family of Paddle ops. The registry imports every module here."""

"""DIVA: the divergent autoencoder."""

"""The papers' methods against matched controls, and each paper's central claim."""

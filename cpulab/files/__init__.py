"""Files on disk: where the bundled ones are, and how outputs are replaced safely."""

"""Public cloud servers, and predictions from them."""

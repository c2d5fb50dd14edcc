"""Policy versions, and the means to change them with proof."""

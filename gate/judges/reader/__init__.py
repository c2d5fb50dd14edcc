"""The default judge. A tuned cross-encoder reads each passage, and fitted scorers weigh what it found."""

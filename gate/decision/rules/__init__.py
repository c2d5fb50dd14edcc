"""The eleven rules: `entry` holds those that run before any passage is read, `evidence` the rest."""

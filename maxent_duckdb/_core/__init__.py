"""What every part uses: connections, errors, quoting, files, and the training options."""

"""What every part uses: connections, errors, quoting, and files that appear whole."""

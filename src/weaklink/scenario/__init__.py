"""Private: scenario files and OpenVPN configs, validated and expanded into cases."""

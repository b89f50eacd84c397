contact: ops@example.com

require_verified: true

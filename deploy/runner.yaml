# The config of the runner in docker-compose.yml. See docs/runners/runners.md.
slots: 2
# Docker's default profile denies what bubblewrap needs. This container holds no token but the runner's own.
contained: true
# projects:
#   shop: { repo: "https://git.example.com/shop.git" }

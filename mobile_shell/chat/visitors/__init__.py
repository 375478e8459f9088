"""Chat for visitors, who hold a share and have no shell: who gets in, what they may spend, and when they leave."""

"""The paper's ablation study: runs its rows, and judges its claims."""

# mypy: ignore-errors
"""usage: tests/chat/with-pytorch tests/chat/rounding_cost.py <TEXT

scripts/chat --quality, for a text too long for the simulator and a machine with no GPU. The default
model runs in PyTorch, on its own weights and on weights rounded as lesson 29's quantize() does.
"""

import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL, PIECE = "HuggingFaceTB/SmolLM2-135M-Instruct", 512
torch.set_grad_enabled(False)
torch.set_num_threads(1)

full, small = (AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32) for _ in range(2))
for weights in small.parameters():
    if weights.dim() == 2:
        scales = weights.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
        weights.copy_((weights / scales).round() * scales)

text = torch.tensor(AutoTokenizer.from_pretrained(MODEL).encode(sys.stdin.read()))
rows = []
for piece in text.split(PIECE):
    p, q = (model(piece[None]).logits[0, :-1].log_softmax(1) for model in (full, small))
    right = torch.arange(len(p)), piece[1:]
    same, divergence = p.argmax(1) == q.argmax(1), (p.exp() * (p - q)).sum(1)
    rows.append(torch.stack((-p[right], -q[right], same, divergence), 1))
surprise_16, surprise_8, same, divergence = torch.cat(rows).mean(0)
print(f"tokens predicted        {sum(map(len, rows))}")
print(f"perplexity, 16 bits     {surprise_16.exp():.2f}")
print(f"perplexity, 8 bits      {surprise_8.exp():.2f}")
print(f"same likeliest token    {same:.1%}")
print(f"mean KL divergence      {divergence:.4f} nats")

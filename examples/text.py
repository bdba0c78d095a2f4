"""Trains a small language model on chemical names, and can be stopped and resumed.

python examples/text.py testdata/molecules.csv name testdata/tokenizer/tiny.model work
"""

import sys
from pathlib import Path

import torch
from torch import nn

import sheaf

EPOCHS = 20
WIDTH = 64


def main(table: str, column: str, tokenizer: str, work: str) -> None:
    names, saved = Path(work, "names"), Path(work, "model.pt")
    sheaf.convert("csv", table, names, tokenize=column, tokenizer=tokenizer)  # Later runs find it done.
    vocabulary = 1 + max(max(row["input_ids"], default=0) for row in sheaf.Dataset(names, ["input_ids"]))

    torch.manual_seed(0)
    embed, rnn = nn.Embedding(vocabulary, WIDTH), nn.GRU(WIDTH, WIDTH, batch_first=True)
    predict = nn.Linear(WIDTH, vocabulary)
    model = nn.ModuleList([embed, rnn, predict])
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    # Names of like length share a batch, so that little of it is padding.
    loader = sheaf.Loader(names, as_="tokens", columns=["input_ids", "labels"], max_tokens=256, seed=7)

    parts = {"model": model, "optimizer": optimizer, "loader": loader}
    if saved.exists():
        for name, state in torch.load(saved).items():
            parts[name].load_state_dict(state)

    for epoch in range(loader.epoch, EPOCHS):
        loader.set_epoch(epoch)
        losses = []
        for batch in torch.utils.data.DataLoader(loader, batch_size=None):
            logits = predict(rnn(embed(batch["input_ids"]))[0])
            # Each token predicts the next. Padding has the label -100, which the loss ignores.
            loss = nn.functional.cross_entropy(logits[:, :-1].flatten(0, 1), batch["labels"][:, 1:].flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        torch.save({name: part.state_dict() for name, part in parts.items()}, saved)
        if losses:
            print(f"epoch {epoch} loss {sum(losses) / len(losses):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

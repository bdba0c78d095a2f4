"""One of two ranks that torch_tests.py starts. It writes the rows that it saw to DIR/RANK.json."""

import json
import os
import sys
from pathlib import Path

import torch
from torch.utils.data import DataLoader

import sheaf


def rows_of(batches):
    return [row for batch in batches for row in batch["_row"].tolist()]


def plain(loader):
    seen = {"in process": rows_of(loader)}
    for method in "fork", "spawn":
        seen[method] = rows_of(
            DataLoader(loader, batch_size=None, num_workers=1, multiprocessing_context=method)
        )
    return seen


def accelerated(loader):
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True)
    seen = {"not prepared": rows_of(DataLoader(loader, batch_size=None))}
    for method in None, "fork", "spawn":
        batches = DataLoader(
            loader, batch_size=None, num_workers=int(bool(method)), multiprocessing_context=method
        )
        seen[f"prepared, {method}"] = rows_of(accelerator.prepare(batches))

    loader.set_epoch(2)
    before = []
    for batch in loader.track(accelerator.prepare(DataLoader(loader, batch_size=None))):
        before.append(batch)
        if len(before) == 3:
            break
    loader.load_state_dict(loader.state_dict())
    seen["prepared, resumed"] = rows_of(before) + rows_of(
        accelerator.prepare(DataLoader(loader, batch_size=None))
    )
    return seen


def trained(loader, folder, dispatch):
    """Train for one epoch, with a stop after three steps."""
    from transformers import Trainer, TrainerCallback, TrainingArguments

    seen = []

    class Model(torch.nn.Linear):
        def forward(self, x, _row, **_):
            seen.extend(_row.tolist())
            return {"loss": super().forward(x[:, None].float()).square().mean()}

    class Stop(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if state.global_step == 3:
                control.should_save = control.should_training_stop = True

    args = TrainingArguments(
        folder,
        per_device_train_batch_size=1,
        num_train_epochs=1,
        remove_unused_columns=False,
        use_cpu=True,
        optim="sgd",  # On ranks without a GPU the Trainer cannot load an optimizer's tensors.
        ddp_backend="gloo",
        report_to=[],
        disable_tqdm=True,
        accelerator_config={"dispatch_batches": dispatch},
    )
    for resumed in False, True:
        trainer = Trainer(
            Model(1, 1),
            args,
            data_collator=lambda batches: torch.utils.data.default_convert(batches[0]),
            train_dataset=loader,
            callbacks=[] if resumed else [Stop()],
        )
        trainer.train(resume_from_checkpoint=resumed)
        assert resumed or len(seen) == 3 * 4, seen
    return seen


def main(dataset, folder):
    loader = sheaf.Loader(dataset, batch_size=4)  # before there are ranks
    torch.distributed.init_process_group("gloo", init_method=f"file://{folder}/meet", rank=RANK, world_size=2)
    seen = plain(loader) | accelerated(loader)
    for dispatch in True, False:
        loader = sheaf.Loader(dataset, batch_size=4)
        seen[f"trainer, dispatch {dispatch}"] = trained(loader, f"{folder}/{dispatch}", dispatch)
    Path(folder, f"{RANK}.json").write_text(json.dumps(seen))
    torch.distributed.destroy_process_group()


RANK = int(os.environ["RANK"])
if __name__ == "__main__":
    main(*sys.argv[1:])

"""One example at a time, batches made from the step's number, and a folder for each checkpoint."""

import json
import random
import shutil

import torch


def train_run(net, descent, data, where, total, size, at_once, seed):
    history = []
    finished = sorted(where.glob("step-*"))
    if finished:
        weights, averages = torch.load(finished[-1] / "tensors", weights_only=True)
        net.load_state_dict(weights)
        descent.load_state_dict(averages)
        history = json.loads((finished[-1] / "losses").read_text(encoding="utf-8"))

    for step in range(len(history), total):
        summed, count = 0.0, 0
        for inputs, targets in random.Random(f"{seed} {step}").sample(data, size):
            log_probs = net(torch.tensor([inputs]))[0].log_softmax(-1)
            losses = [-log_probs[i, target] for i, target in enumerate(targets) if target >= 0]
            sum(losses).backward()
            summed, count = summed + sum(losses).item(), count + len(losses)
        for parameter in net.parameters():
            if parameter.grad is not None:
                parameter.grad /= count
        descent.step()
        descent.zero_grad()
        history.append(summed / count)

        if step % 4 == 1 or step + 1 == total:
            unfinished = where / "unfinished"
            unfinished.mkdir(exist_ok=True)
            torch.save([net.state_dict(), descent.state_dict()], unfinished / "tensors")
            (unfinished / "losses").write_text(json.dumps(history), encoding="utf-8")
            unfinished.rename(where / f"step-{step:09}")
            for old in sorted(where.glob("step-*"))[:-1]:
                shutil.rmtree(old)
    return history

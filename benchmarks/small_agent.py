"""A chat model that plays episodes and learns from demonstrations, in as few tokens as it can.

A tool is one line of the system prompt, and a call is `name {arguments}`. So any chat template
serves, even one that has no tools, and a prompt is far shorter than with JSON Schemas.
"""

import json
import re
from itertools import takewhile

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

CALL = re.compile(r"\s*(\w+) ?(\{.*\})\s*", re.DOTALL)
HOW_TO_CALL = 'To call a tool, reply only with its name and JSON arguments: name {"key":"value"}'
MAX_NEW_TOKENS = 40
IGNORED = -100


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def shared_length(prompts):
    """How many tokens they all start with. Each keeps its last, from which its reply follows."""
    columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
    return len([*takewhile(lambda column: len(set(column)) == 1, columns)])


class Agent:
    def __init__(self, name, device, threads):
        torch.set_num_threads(threads)
        self.device = torch.device(device)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).to(device)
        self.end = self.tokenizer.eos_token_id

    def opening(self, system, tools, instruction):
        functions = (tool["function"] for tool in tools)
        lines = [
            f"{one['name']}({', '.join(one['parameters']['properties'])})" for one in functions
        ]
        prompt = "\n".join([system, HOW_TO_CALL, *lines])
        return self.encode(self.render([("system", prompt), ("user", instruction)]))

    def next_prompt(self, reply):
        """From the end of the agent's message, through a reply, to the start of its next one."""
        text = self.render([("user", "?"), ("assistant", "\0"), ("user", reply)])
        return self.encode(text.partition("\0")[2])

    def render(self, turns):
        messages = [{"role": role, "content": content} for role, content in turns]
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def example(self, row):
        """A row's tokens, and labels for the assistant's alone. Nothing after `finish` counts."""
        system, user, *rest = row["messages"]
        ids = self.opening(system["content"], row["tools"], user["content"])
        labels = [IGNORED] * len(ids)
        for message, reply in zip(rest[::2], [*rest[1::2], None], strict=False):
            text, last = message["content"], reply is None
            for call in message.get("tool_calls", ()):
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                text, last = f"{name} {compact(arguments)}", last or name == "finish"
            said = self.encode(text)
            heard = [self.end] if last else self.next_prompt(reply["content"])
            ids += said + heard
            labels += said + heard[:1] + [IGNORED] * (len(heard) - 1)
            if last:
                break
        return ids, labels

    def optimizer(self, share):
        """Only the top layers learn, which spares the others' backward pass."""
        layers = self.model.get_decoder().layers
        trained = layers[len(layers) - max(1, round(share * len(layers))) :]
        self.model.requires_grad_(False)
        trained.requires_grad_(True)
        return torch.optim.AdamW(
            trained.parameters(), betas=(0.9, 0.95), weight_decay=0, fused=True
        )

    def learn(self, rows, optimizer, rate):
        """One step. The rows are packed behind one copy of the system prompt, without padding."""
        examples = [self.example(row) for row in rows]
        prompts = (ids[: len([*takewhile(IGNORED.__eq__, labels)])] for ids, labels in examples)
        shared = shared_length(prompts)
        ids, labels = examples[0][0][:shared], [IGNORED] * shared
        positions, owners = [*range(shared)], [-1] * shared
        for number, (own_ids, own_labels) in enumerate(examples):
            ids += own_ids[shared:]
            labels += own_labels[shared:]
            positions += range(shared, len(own_ids))
            owners += [number] * (len(own_ids) - shared)
        ids, labels, positions, owners = map(self.tensor, (ids, labels, positions, owners))
        visible = ((owners[:, None] == owners) | (owners == -1)).tril()
        # The token before each label predicts it.
        places = (labels != IGNORED).nonzero()[:, 0]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda"):
            logits = self.model(
                ids[None],
                attention_mask=visible[None, None],
                position_ids=positions[None],
                logits_to_keep=places - 1,
                use_cache=False,
            ).logits[0]
        loss = torch.nn.functional.cross_entropy(logits.float(), labels[places])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    @torch.inference_mode()
    def play(self, episodes, turns):
        """All episodes advance together, greedily, and no token is read twice."""
        unread = [self.opening(one.system, one.tools, one.instruction) for one in episodes]
        shared = shared_length(unread)
        cache, mask = DynamicCache(), self.tensor([[]])
        _, mask = self.read([unread[0][:shared]], cache, mask)
        cache.batch_repeat_interleave(len(episodes))
        mask, unread = mask.repeat(len(episodes), 1), [ids[shared:] for ids in unread]
        for _ in range(turns):
            said = [[] for _ in episodes]
            while any(unread):
                tokens, mask = self.read(unread, cache, mask)
                for number, token in enumerate(tokens):
                    goes_on = unread[number] and token != self.end
                    unread[number] = (
                        [token] if goes_on and len(said[number]) < MAX_NEW_TOKENS else []
                    )
                    said[number] += unread[number]
            replies = list(map(act, episodes, self.tokenizer.batch_decode(said)))
            going = [number for number, reply in enumerate(replies) if reply is not None]
            if not going:
                return
            cache.batch_select_indices(self.tensor(going))
            mask, episodes = mask[going], [episodes[number] for number in going]
            unread = [self.next_prompt(replies[number]) for number in going]

    def read(self, rows, cache, mask):
        """Add each row's tokens to the cache, padded on the left. Returns each one's next token."""
        width = max(map(len, rows))
        ids = self.tensor([[self.end] * (width - len(row)) + row for row in rows])
        real = self.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows])
        mask = torch.cat([mask, real], dim=1)
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -width:]
        logits = self.model(
            ids,
            attention_mask=mask,
            position_ids=positions,
            cache=cache,
            logits_to_keep=1,
        ).logits
        return logits[:, -1].argmax(-1).tolist(), mask

    def tensor(self, values):
        return torch.tensor(values, dtype=torch.long, device=self.device)


def act(episode, text):
    """What the app or the user replies; None once the episode is over."""
    call = CALL.fullmatch(text)
    reply = compact(episode.call(*call.groups())) if call else episode.say(text)
    return None if episode.done else reply

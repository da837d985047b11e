"""Random checkpoints with the published tensor names and shapes, independent of our loaders."""

import json
import zlib

import numpy as np
import torch
from safetensors.torch import save_file

SEED = 2027
EMBEDDED_TOWER = "model.vision_tower.vision_tower."


def create_random_tensors(shapes):
    """Each tensor depends only on the seed, its name and its shape."""
    tensors = {}
    for name, shape in shapes.items():
        rng = np.random.RandomState([SEED, zlib.crc32(name.encode())])
        noise = rng.standard_normal(shape)
        if len(shape) == 1:
            values = 0.1 * noise + name.endswith("weight")
        else:
            values = noise / np.sqrt(shape[-1] if "pos_embed" in name else np.prod(shape[1:]))
        tensors[name] = torch.tensor(values, dtype=torch.float32)
    return tensors


def add_bias_shapes(root, shapes):
    """Expand each layer's weight shape to a weight entry and a bias entry."""
    return {
        f"{root}{name}.{kind}": size
        for name, shape in shapes.items()
        for kind, size in (("weight", shape), ("bias", shape[:1]))
    }


def get_siglip_shapes(config):
    width, mlp, patch = config["hidden_size"], config["intermediate_size"], config["patch_size"]
    layer = {f"self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")}
    layer |= {"layer_norm1": (width,), "layer_norm2": (width,)}
    layer |= {"mlp.fc1": (mlp, width), "mlp.fc2": (width, mlp)}
    shapes = add_bias_shapes(
        "vision_model.",
        {"embeddings.patch_embedding": (width, 3, patch, patch), "post_layernorm": (width,)},
    )
    tokens = (config["image_size"] // patch) ** 2
    shapes["vision_model.embeddings.position_embedding.weight"] = (tokens, width)
    for index in range(config["num_hidden_layers"] - 1):
        shapes |= add_bias_shapes(f"vision_model.encoder.layers.{index}.", layer)
    return shapes


def get_tinychart_shapes(config, vision_width):
    width, mlp = config["hidden_size"], config["intermediate_size"]
    layer = {f"self_attn.{n}": (width, width) for n in ("q_proj", "k_proj", "v_proj", "dense")}
    layer |= {"mlp.fc1": (mlp, width), "mlp.fc2": (width, mlp), "input_layernorm": (width,)}
    top = {"mm_projector.0": (width, vision_width), "mm_projector.2": (width, width)}
    shapes = add_bias_shapes("model.", top | {"final_layernorm": (width,)})
    shapes["model.embed_tokens.weight"] = shapes["lm_head.weight"] = (config["vocab_size"], width)
    for index in range(config["num_hidden_layers"]):
        shapes |= add_bias_shapes(f"model.layers.{index}.", layer)
    return shapes


def get_onechart_shapes(config, sam_width, sam_heads, sam_global, neck):
    """`sam_global` says for each block whether it attends to the whole image."""
    tower, width, mlp = "model.vision_tower.", config["hidden_size"], config["ffn_dim"]
    shapes = add_bias_shapes(
        tower, {"patch_embed.proj": (sam_width, 3, 16, 16), "neck.1": (neck,), "neck.3": (neck,)}
    )
    shapes[f"{tower}pos_embed"] = (1, 64, 64, sam_width)
    shapes[f"{tower}neck.0.weight"] = (neck, sam_width, 1, 1)
    shapes[f"{tower}neck.2.weight"] = (neck, neck, 3, 3)
    shapes[f"{tower}net_2.weight"] = (2 * neck, neck, 3, 3)
    shapes[f"{tower}net_3.weight"] = (4 * neck, 2 * neck, 3, 3)
    block = {"norm1": (sam_width,), "norm2": (sam_width,)}
    block |= {"attn.qkv": (3 * sam_width, sam_width), "attn.proj": (sam_width, sam_width)}
    block |= {"mlp.lin1": (4 * sam_width, sam_width), "mlp.lin2": (sam_width, 4 * sam_width)}
    for index, is_global in enumerate(sam_global):
        shapes |= add_bias_shapes(f"{tower}blocks.{index}.", block)
        for axis in "hw":
            table = (127 if is_global else 27, sam_width // sam_heads)
            shapes[f"{tower}blocks.{index}.attn.rel_pos_{axis}"] = table

    half = width // 2
    shapes |= add_bias_shapes(
        "num_decoder.", {"0": (half, width), "2": (half, half), "4": (256, half)}
    )
    shapes |= add_bias_shapes("model.", {"mm_projector": (width, 4 * neck)})
    shapes |= add_bias_shapes("model.decoder.", {"final_layer_norm": (width,)})
    shapes["model.decoder.embed_tokens.weight"] = (config["vocab_size"], width)
    shapes["model.decoder.embed_positions.weight"] = (config["max_position_embeddings"] + 2, width)
    layer = {f"self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "out")}
    layer |= {"fc1": (mlp, width), "fc2": (width, mlp)}
    layer |= {"self_attn_layer_norm": (width,), "final_layer_norm": (width,)}
    for index in range(config["num_hidden_layers"]):
        shapes |= add_bias_shapes(f"model.decoder.layers.{index}.", layer)
    return shapes


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def write_shards(directory, tensors, count=3):
    files = {
        name: f"model-{index % count + 1:05}-of-{count:05}.safetensors"
        for index, name in enumerate(tensors)
    }
    for file in set(files.values()):
        shard = {name: tensors[name].contiguous() for name in files if files[name] == file}
        save_file(shard, directory / file, {"format": "pt"})
    write_json(directory / "model.safetensors.index.json", {"metadata": {}, "weight_map": files})


def write_tinychart(directory, vocabulary_size, end_token, width=64, **vision):
    """Also writes the vision tower's directory next to `directory`."""
    vision = {
        "model_type": "siglip_vision_model",
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 4,
        "num_attention_heads": 2,
        "patch_size": 14,
        "image_size": 72,
        "tome_r": 3,
    } | vision
    config = {
        "model_type": "tiny_chart_phi",
        "architectures": ["TinyChartPhiForCausalLM"],
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "partial_rotary_factor": 0.4 if width % 80 == 0 else 0.25,
        "rope_theta": 10000.0,
        "max_position_embeddings": 2048,
        "vocab_size": vocabulary_size,
        "bos_token_id": end_token,
        "eos_token_id": end_token,
        "mm_vision_tower": "mPLUG/TinyChart-3B-768-siglip",
        "mm_hidden_size": vision["hidden_size"],
        "mm_projector_type": "mlp2x_gelu",
        "image_aspect_ratio": "pad",
    }
    siglip = directory.with_name(f"{directory.name}-siglip")
    tower = create_random_tensors(get_siglip_shapes(vision))
    write_json(siglip / "config.json", vision)
    torch.save(tower, siglip / "pytorch_model.bin")
    tensors = create_random_tensors(get_tinychart_shapes(config, vision["hidden_size"]))
    tensors |= {EMBEDDED_TOWER + name: tensor for name, tensor in tower.items()}
    write_json(directory / "config.json", config)
    write_shards(directory, tensors)
    return tensors


def write_onechart(directory, vocabulary_size, width=64, sam=(16, 1, (False, True), 8)):
    """`vocabulary_size` includes the four added tokens."""
    added = {"<imgpad>": 4, "<img>": 3, "</img>": 2, "<Number>": 1}
    added = {token: vocabulary_size - offset for token, offset in added.items()}
    config_keys = ("im_patch_token", "im_start_token", "im_end_token", "number_token")
    config = dict(zip(config_keys, added.values(), strict=True)) | {
        "model_type": "OneChart",
        "auto_map": {"AutoConfig": "modeling_OneChart.OneChartConfig"},
        "hidden_size": width,
        "word_embed_proj_dim": width,
        "ffn_dim": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": 4096,
        "vocab_size": vocabulary_size,
    }
    tensors = create_random_tensors(get_onechart_shapes(config, *sam))
    write_json(directory / "config.json", config)
    write_json(directory / "added_tokens.json", added)
    save_file(tensors, directory / "model.safetensors", {"format": "pt"})
    return tensors

"""The modular pipeline of Ruis and Lake (2022): as published, and in an easier design of ours.

Four networks, the modules, run in a chain. For "push a circle while spinning":

    perception       command and grid   ->  the agent's pose and the target's cell
    navigation       those              ->  a plan, such as "East, East, South"
    interaction      grid and target    ->  "push, push"
    transformation   plan and pushes    ->  the actions, with a spin before each move

Each is trained apart, on true inputs. Read the files in this order:

    stages                              what flows between the modules, and its true values
    model, chain                        the chain, and what its modules have in common
    original_modules, original_layers   the published networks
    own_modules, own_layers             ours
    agent                               training, with sampled adverbs for transformation
    config, recipes                     the settings
    similarity, overlap, report         how near the sampled adverbs come to the tested ones
"""

KINDS = {
    "pipeline-original": "agent:ORIGINAL",
    "pipeline-original-augmented": "agent:ORIGINAL_AUGMENTED",
    "pipeline": "agent:OWN",
    "pipeline-augmented": "agent:OWN_AUGMENTED",
}

# What an end-to-end model adds to link its views. The embedder has MvMHAT's architecture and crop
# size, with ImageNet weights.
mvmhat_linking = dict(
    embedder=dict(
        type="NetworkEmbedder",
        model="timm/resnet50.a1_in1k@767268603ca0cb0bfe326fa87277f19c419566ef",
        size=(224, 224),
    ),
    associator=dict(type="MvMHAT", single_view="appearance", cross_view="appearance"),
)

"""The embedding model of examples/spring, with two more ways to call it."""

import model


class Models(model.Models):
    def embed_alone(self, text):
        return self.embedding.encode(text, show_progress_bar=False)

    def embed_all(self, texts):
        return self.embedding.encode(texts, show_progress_bar=False)

"""The papers' networks in PyTorch. Pooling comes before the activation, which gives the same for less work."""

import torch
from torch import nn
from torch.nn.functional import dropout, leaky_relu, max_pool1d


class CnnBlstm(nn.Module):
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary_size, 50, sparse=True)
        self.conv = nn.Conv1d(50, 64, 5)
        self.lstm = nn.LSTM(64, 128, bidirectional=True)
        self.head = nn.Sequential(nn.Linear(256, 128), nn.LeakyReLU(), nn.Linear(128, 2))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        x = leaky_relu(max_pool1d(self.conv(self.embed(ids).transpose(1, 2)), 4))
        _, (last, _) = self.lstm(dropout(x, 0.25, self.training).permute(2, 0, 1))
        return self.head(torch.cat([last[0], last[1]], 1))


class Cnn7(nn.Module):
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(vocabulary_size, 256, sparse=True)
        self.convs = nn.Sequential(nn.Conv1d(256, 128, 3), nn.ReLU(), nn.Conv1d(128, 64, 3))
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(64, 50), nn.ReLU(), nn.Dropout(0.3), nn.Linear(50, 2))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.head(self.convs(self.embed(ids).transpose(1, 2)).max(2).values)


NETWORKS: dict[str, type[CnnBlstm | Cnn7]] = {"cnn-blstm": CnnBlstm, "cnn7": Cnn7}

"""A regressor of a user's own."""

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin


class Shrunk(RegressorMixin, BaseEstimator):
    def __init__(self, share=0.5):
        self.share = share

    def fit(self, X, y):
        self.mean_ = self.share * y.mean()
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)

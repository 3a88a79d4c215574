"""scikit-learn's GaussianMixture, with its number of components chosen by a search on joblib's workers."""

import hashlib
import sys

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV

x, _ = make_blobs(30_000, 8, centers=4, cluster_std=5, random_state=0)
search = GridSearchCV(GaussianMixture(random_state=0), {"n_components": [3, 4, 6]}, cv=3, n_jobs=int(sys.argv[1]))
search.fit(x)
results = np.append(search.cv_results_["mean_test_score"], search.predict_proba(x))
print(hashlib.sha256(results).hexdigest()[:12])

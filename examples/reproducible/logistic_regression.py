"""scikit-learn's LogisticRegression, cross-validated on joblib's workers."""

import hashlib
import sys

from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

x, y = make_classification(50_000, 40, n_informative=12, n_classes=4, random_state=0)
chances = cross_val_predict(LogisticRegression(), x, y, cv=4, method="predict_proba", n_jobs=int(sys.argv[1]))
print(hashlib.sha256(chances).hexdigest()[:12])

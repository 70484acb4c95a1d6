"""Score detectors on people's labels and on held-out model labels.

    python scripts/measure_detectors.py immigration_dev.csv detect_report.csv DETECTOR...

A calibrated detector is also scored with its calibration taken off.
"""

import sys
from pathlib import Path

from judgeflow.detect.detector import Detector
from judgeflow.detect.fusion import fuse
from judgeflow.detect.manifest import Calibration
from judgeflow.detect.members import load_member
from judgeflow.evaluate.labels import score_labels
from judgeflow.posts.read import read_training
from judgeflow.records import Annotation, Probabilities

files, detectors = map(Path, sys.argv[1:3]), [Detector(name) for name in sys.argv[3:]]
for file in files:
    gold = read_training(file)
    votes = {}  # by member, since detectors trained from one another share some
    for detector in detectors:
        manifest = detector.manifest
        for member in manifest.members:
            if member.folder not in votes:
                predictor = load_member(detector.folder, member)
                votes[member.folder] = predictor.predict([row.text for row in gold])
        for state, calibration in (("calibrated", manifest.calibration), ("raw", Calibration())):
            fused = fuse([votes[member.folder] for member in manifest.members], calibration)
            shares = [Probabilities.of(*row) for row in fused]
            predicted = [
                Annotation("", "", each.label(manifest.threshold), each) for each in shares
            ]
            for view, scores in score_labels(predicted, gold).items():
                figures = ["cross_entropy"] + ["macro_f1", "auc"] * (state == "calibrated")
                line = ", ".join(f"{name} {scores[name]:.3f}" for name in figures if name in scores)
                baseline = scores["class_frequencies"]["cross_entropy"]
                subject = f"{file.name}, {detector.name}, {state}, {view}"
                print(f"{subject}: {line} (frequencies {baseline:.3f})")

"""Does the work of one Howdy login on image files, to be timed from outside.

Usage: howdy.py enrol TEMPLATES IMAGE...
       howdy.py verify TEMPLATES IMAGE     exits 0 for a match and 1 for none

The steps and numbers are Howdy's defaults: a frame 320 pixels high, CLAHE, dlib's
HOG detector with one upsampling, five landmarks, the ResNet, and a distance of 0.35.
"""

import importlib.util
import sys
from pathlib import Path
from typing import Any

import cv2
import dlib
import numpy as np

HEIGHT = 320
MAX_DISTANCE = 0.35


def describe(images: list[str]) -> list[Any]:
    """Return a vector for each face in the images."""
    spec = importlib.util.find_spec("face_recognition_models")
    if spec is None or spec.origin is None:
        raise ImportError("face_recognition_models is not installed")
    folder = Path(spec.origin).parent / "models"
    detect = dlib.get_frontal_face_detector()
    landmarks = dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat"))
    network = dlib.face_recognition_model_v1(str(folder / "dlib_face_recognition_resnet_model_v1.dat"))

    vectors = []
    for image in images:
        frame = cv2.imread(image)
        scale = HEIGHT / frame.shape[0]
        frame = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        grey = cv2.createCLAHE(clipLimit=2.0, tileGridSize=(8, 8)).apply(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
        for box in detect(grey, 1):
            vectors.append(np.array(network.compute_face_descriptor(frame, landmarks(frame, box), 1)))
    return vectors


def main(job: str, templates: str, images: list[str]) -> int:
    """Return the exit status."""
    vectors = describe(images)
    if job == "enrol":
        np.save(templates, np.array(vectors))
        return 0
    enrolled = np.load(templates)
    return 0 if any(np.linalg.norm(enrolled - v, axis=1).min() < MAX_DISTANCE for v in vectors) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2], sys.argv[3:]))

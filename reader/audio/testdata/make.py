"""Writes one stereo tone with libsndfile, as WAV and as FLAC."""

from pathlib import Path

import numpy as np
import soundfile

time = np.arange(900)[:, None] / 24000
tone = (9000 * np.sin(2 * np.pi * time * [440, 442]) + 300 * np.sin(time * 9e4)).astype(np.int16)
for name in "tone.wav", "tone.flac":
    soundfile.write(Path(__file__).with_name(name), tone, 24000)

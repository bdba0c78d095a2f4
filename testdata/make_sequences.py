"""Makes the samples in midi/, speech/ and tokenizer/. Run it in this folder."""

import json
import math
import struct
import wave
from pathlib import Path

import mido
import sentencepiece


def make_midi() -> None:
    """Writes three tunes as text, and one song of two tracks that outlasts a segment."""
    with open("midi/tunes.txt", "w", newline="\n") as text:
        for root, count, length in [(60, 24, 96), (45, 9, 192), (72, 40, 48)]:
            print("0" * 12, file=text)
            for i in range(count):
                pitch = root + [0, 4, 7, 12, 7, 4][i % 6]
                print(f"{pitch:02}{60 + i % 4 * 10:02}{i * length:04}{(i + 1) * length:04}", file=text)

    song = mido.MidiFile(ticks_per_beat=480)
    for channel, pitches, ticks in [(0, [60, 64, 67, 72, 103] * 4, 960), (1, [36, 43] * 4, 2400)]:
        track = song.add_track()
        for pitch in pitches:
            track.append(mido.Message("note_on", channel=channel, note=pitch, velocity=80 + 30 * channel))
            track.append(mido.Message("note_off", channel=channel, note=pitch, time=ticks))
    song.save("midi/round.mid")


def make_speech() -> None:
    """Writes two unsorted sample lists of short tones, at 8 kHz."""
    lists = {"low": (220, [60, 20, 100]), "high": (880, [40, 125, 20])}
    for voice, (hertz, lengths) in lists.items():
        rows = ["wav_filename,wav_filesize,transcript"]
        for word, millis in zip(["one", "two", "three"], lengths, strict=True):
            path = Path(f"speech/{voice}_{word}.wav")
            samples = [round(8000 * math.sin(math.tau * hertz * i / 8000)) for i in range(8 * millis)]
            with wave.open(str(path), "wb") as sound:
                sound.setparams((1, 2, 8000, 0, "NONE", ""))
                sound.writeframes(struct.pack(f"<{len(samples)}h", *samples))
            rows.append(f"{path.name},{path.stat().st_size},{word}")
        Path(f"speech/{voice}.csv").write_text("\n".join(rows) + "\n")


def make_tokenizer() -> None:
    """Trains a unigram model with a few rewriting rules, and records sentencepiece's ids for some texts."""
    lines = Path("text/harbour.txt").read_text().splitlines()
    lines += ["2-methylpropan-1-ol", "4-chlorobenzoic acid", "(3S)-3-amino-5,6-dihydroxyhexanal", "N_[7]"]
    with open("tokenizer/tiny.model", "wb") as model:
        settings = {"vocab_size": 160, "pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            normalization_rule_tsv="tokenizer/rules.tsv",
            user_defined_symbols=["meth", "methyl", "yl", "chloro"],
            character_coverage=1.0,
            **settings,
        )
    tokenizer = sentencepiece.SentencePieceProcessor(model_file="tokenizer/tiny.model")
    texts = lines[2:5] + lines[-4:]
    texts += [
        "",
        "   ",
        "  the\t\u00a0 tide  ",
        "cafe\u0301 \uff21 \ufb01sh",
        "\u200b",
        "a 日本語 b",
        "<pad>▁</s>",
    ]
    cases = [json.dumps({"text": text, "ids": tokenizer.encode(text)}) for text in texts]
    Path("tokenizer/tiny.ids.jsonl").write_text("\n".join(cases) + "\n")


if __name__ == "__main__":
    make_midi()
    make_speech()
    make_tokenizer()

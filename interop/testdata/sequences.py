"""Peers for sequences_test.go. The first argument names a function, and the rest are its arguments."""

import json
import random
import sys
import wave
from fractions import Fraction
from pathlib import Path

import mido
import sentencepiece


def train(corpus, model, settings, texts):
    """Trains a model, and prints the ids of each text in a JSON file."""
    with open(model, "wb") as out:
        sentencepiece.SentencePieceTrainer.train(
            input=corpus, model_writer=out, minloglevel=2, num_threads=1, **json.loads(settings)
        )
    tokenizer = sentencepiece.SentencePieceProcessor(model_file=model)
    print(json.dumps([tokenizer.encode(text) for text in json.loads(Path(texts).read_text())]))


def events(folder):
    """Prints the note events of each file, sorted, as [tick, type, pitch, velocity]."""
    files = []
    for path in sorted(Path(folder).iterdir()):
        song = mido.MidiFile(path)
        (track,) = song.tracks
        assert song.ticks_per_beat == 96
        assert [mido.tempo2bpm(m.tempo) for m in track if m.type == "set_tempo"] == [120]
        tick, found = 0, []
        for message in track:
            tick += message.time
            if message.type in ("note_on", "note_off"):
                found.append([tick, int(message.type == "note_on"), message.note, message.velocity])
        files.append(sorted(found))
    print(json.dumps(files))


def compose(folder):
    """Writes songs of random events on few keys, so that notes overlap and tie."""
    rng = random.Random(1)
    for n in range(150):
        song = mido.MidiFile(ticks_per_beat=rng.choice([7, 96, 100, 480, 1024]))
        for _ in range(rng.randint(1, 3)):
            track = song.add_track()
            for _ in range(150):
                head = {"channel": rng.choice([0, 9]), "time": rng.choice([0, 0, 0, 1, 3, 500])}
                note = {"note": rng.choice([19, 20, 99, 100]), "velocity": rng.choice([0, 1, 99, 127])}
                messages = [
                    mido.Message("note_on", **head, **note),
                    mido.Message("note_off", **head, **note),
                    mido.Message("program_change", program=rng.randrange(3), **head),
                    mido.Message("pitchwheel", **head),
                    mido.Message("aftertouch", **head),
                    mido.Message("sysex", data=[1, 2]),
                    mido.MetaMessage("set_tempo", tempo=400000),
                ]
                track.extend(rng.choices(messages, [9, 5, 1, 1, 1, 1, 1]))
        song.save(Path(folder, f"{n:03}.mid"))


def notes_by_instrument(song):
    instruments, tick = {}, 0
    for number, track in enumerate(song.tracks):
        programs, sounding = {}, {}
        if song.type != 2:  # The tracks of that format play in turn.
            tick = 0
        for m in track:
            tick += m.time
            if m.type == "program_change":
                programs[m.channel] = m.program
            elif m.type == "note_on" and m.velocity:
                sounding.setdefault((m.channel, m.note), []).append((tick, m.velocity))
            elif m.type in ("note_on", "note_off"):
                begun = sounding.pop((m.channel, m.note), [])
                for start, velocity in begun:
                    if start < tick:
                        key = number, m.channel, programs.get(m.channel, 0)
                        instruments.setdefault(key, []).append((start, tick, m.note, velocity))
                        sounding[m.channel, m.note] = [note for note in begun if note[0] == tick]
    return [note for notes in instruments.values() for note in notes]


def text(folder):
    """Prints the MIDI text of a folder's songs, by the rules in docs/midi.md."""
    for path in sorted(Path(folder).glob("*.mid")):
        song = mido.MidiFile(path)
        scale, current = Fraction(96, song.ticks_per_beat), None
        for start, end, pitch, velocity in sorted(notes_by_instrument(song), key=lambda note: note[0]):
            if 20 <= pitch <= 99:
                segment, offset = divmod(int(start * scale), 3072)
                if segment != current:
                    print("0" * 12)
                current, last = segment, min(int(end * scale) - 3072 * segment, 3072)
                print(f"{pitch:02}{min(velocity, 99):02}{offset:04}{last:04}")


def record(folder):
    """Writes WAV files of several forms, and prints their durations in name order."""
    seconds = []
    for n, (channels, width, rate) in enumerate([(1, 1, 8000), (2, 2, 44100), (1, 3, 16000), (6, 4, 96000)]):
        path = str(Path(folder, f"{n}.wav"))
        with wave.open(path, "wb") as sound:
            sound.setparams((channels, width, rate, 0, "NONE", ""))
            sound.writeframes(bytes(1001 * channels * width))
        with wave.open(path) as sound:
            seconds.append(sound.getnframes() / sound.getframerate())
    print(json.dumps(seconds))


globals()[sys.argv[1]](*sys.argv[2:])

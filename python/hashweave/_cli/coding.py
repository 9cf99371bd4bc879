"""The commands that publish, send and receive a file."""

import os
from argparse import Namespace

import hashweave as hw
from hashweave import _native
from hashweave._cli import files
from hashweave._cli.intake import Intake, reading
from hashweave._cli.manifests import load_manifest, manifest_outputs, publishing_options
from hashweave._cli.terminal import progress
from hashweave._runs import file_options, packets_lacking


def keygen(arguments: Namespace) -> int:
    """Make a secret key for a publisher, and print the signer that receivers can pin."""
    if arguments.output == files.STANDARD:
        raise hw.InputError("a secret key is only written to a file: name one with -o")
    if os.path.lexists(arguments.output):
        raise hw.InputError(f"{arguments.output} exists, and a key never replaces a file")
    scheme = "kfm" if arguments.scheme is None else arguments.scheme
    key = hw.Key.generate(scheme, modulus_bits=arguments.modulus_bits, allow_weak=arguments.allow_weak)
    key.save(arguments.output)
    print(key.signer)
    return 0


def publish(arguments: Namespace) -> int:
    """Hash or sign a file into a manifest, and print the manifest's id."""
    with manifest_outputs(arguments) as save:
        options, source = publishing_options(arguments), files.open_input(arguments.file)
        with progress("publish", source.size) as bar:
            manifest = hw.publish(source, **options, device=arguments.device, progress=bar.show)
        save(manifest)
    return 0


def encode(arguments: Namespace) -> int:
    """Write just enough packets to decode the file, plus the extra."""
    with files.open_output(arguments.output, [arguments.file, arguments.manifest]) as output:
        manifest = load_manifest(arguments)
        source = files.open_input(arguments.file)
        with progress("encode", manifest.size) as bar:
            options = file_options(arguments.device, arguments.seed, arguments.extra, bar.show)
            _native.encode_file(manifest._manifest, source, output, options, arguments.systematic)
    return 0


def recode(arguments: Namespace) -> int:
    """Verify packets and mix them into new ones: as many as the rank held, plus the extra."""
    with files.open_output(arguments.output, [*arguments.packets, arguments.manifest]) as output:
        manifest = load_manifest(arguments)
        with reading("recode", arguments, arguments.seed, arguments.extra) as (packets, options):
            intake = Intake.of(_native.recode_files(manifest._manifest, packets, output, options))
    if manifest.generations and not intake.verdicts[hw.Verdict.ACCEPTED]:
        raise hw.InputError(f"there is no valid packet to recode ({intake})")
    intake.mention_damage()
    return 0


def verify(arguments: Namespace) -> int:
    """Check every packet. The status is 1 if any is bad or bytes were skipped."""
    files.check_inputs([*arguments.packets, arguments.manifest])
    manifest = load_manifest(arguments)
    with reading("verify", arguments) as (packets, options):
        intake = Intake.of(_native.verify_files(manifest._manifest, packets, options))
    return intake.end_verify()


def decode(arguments: Namespace) -> int:
    """Rebuild the file, dropping bad packets. The status is 1, with no file, if too few are left."""
    inputs = [*arguments.packets, arguments.manifest]
    files.check_inputs(inputs)
    manifest = load_manifest(arguments)
    with files.open_output(arguments.output, inputs, binary=False, resuming=manifest) as output:
        journal = os.fsdecode(output.journal)
        with (
            hw.Decoder(manifest, output=output, device=arguments.device) as decoder,
            reading("decode", arguments) as (packets, options),
        ):
            intake = Intake.of(_native.decode_files(decoder._decoder, packets, options))
    generations = range(manifest.generations)
    kept = journal and any(map(decoder.rank, generations))
    advice = f"; the next decode resumes from {os.path.splitext(journal)[0]}.*" if kept else ""
    return intake.end_decode(packets_lacking(decoder, generations), advice)

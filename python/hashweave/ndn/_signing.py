"""Signing and validating any Data packet that has one signer."""

from typing import Any

from ndn.types import ValidResult

from hashweave import _arguments, ibas
from hashweave._errors import InputError
from hashweave.ndn import _names
from ndn import encoding

SIGNATURE_TYPE = 240
_UNASSIGNED_TYPES = range(201, 256)  # the paper's 4 has since gone to HMAC; these still fit one byte


def checked_type(signature_type: int) -> int:
    number = _arguments.natural("signature_type", signature_type)
    if number not in _UNASSIGNED_TYPES:
        raise InputError(f"signature_type must be from 201 to 255, which NDN has not assigned, not {number}")
    return number


class Signer(encoding.Signer):  # type: ignore[misc]
    """For python-ndn's `make_data`. It signs names that start with the key's identity, so it needs no KeyLocator."""

    def __init__(self, key: ibas.UserKey, *, signature_type: int = SIGNATURE_TYPE) -> None:
        self._name, self._key, self._type = _names.holder(key), key, checked_type(signature_type)

    def write_signature_info(self, signature_info: encoding.SignatureInfo) -> None:
        signature_info.signature_type = self._type
        signature_info.key_locator = None

    def get_signature_value_size(self) -> int:
        return ibas.SIGNATURE_BYTES

    def write_signature_value(self, wire: memoryview, contents: list[memoryview]) -> int:
        portion = b"".join(contents)
        if portion[0] != encoding.TypeNumber.NAME or _names.identity(portion) != self._key.identity:
            raise InputError(f"this key signs only Data packets under {self._name}")
        wire[:] = self._key.sign(portion)
        return ibas.SIGNATURE_BYTES


class Validator:
    """For `NDNApp.express`. It passes a packet that the identity at the start of its name has signed alone."""

    def __init__(self, public_key: ibas.PublicKey, *, signature_type: int = SIGNATURE_TYPE) -> None:
        self._public_key = _arguments.instance("the public key", public_key, ibas.PublicKey)
        self._type = checked_type(signature_type)

    def accepts(self, name: encoding.FormalName, signature: encoding.SignaturePtrs) -> bool:
        info, value = signature.signature_info, signature.signature_value_buf
        if info is None or value is None or info.signature_type != self._type:
            return False
        try:
            signer = _names.identity(name)
        except InputError:
            return False
        return self._public_key.verify(value, [(signer, b"".join(signature.signature_covered_part))])

    async def __call__(
        self, name: encoding.FormalName, signature: encoding.SignaturePtrs, context: dict[str, Any]
    ) -> ValidResult:
        return ValidResult.PASS if self.accepts(name, signature) else ValidResult.FAIL

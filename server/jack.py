"""What the MIDI and audio libraries do not tell of JACK: that its server has gone, or a port's connections."""

import ctypes

_JACK_NO_START_SERVER = 1


def load_jack() -> ctypes.CDLL:
    # Global, since RtMidi looks for its symbols there.
    return ctypes.CDLL("libjack.so.0", mode=ctypes.RTLD_GLOBAL)


class JackWatch:
    """Raises OSError if there is no JACK."""

    def __init__(self) -> None:
        self.gone = False
        library = self._library = load_jack()
        library.jack_client_open.restype = library.jack_port_by_name.restype = ctypes.c_void_p
        library.jack_port_get_all_connections.restype = ctypes.POINTER(ctypes.c_char_p)
        client = library.jack_client_open(b"Ripieno watch", _JACK_NO_START_SERVER, None)
        self._client = ctypes.c_void_p(client)
        if not self._client:
            raise ConnectionError("there is no JACK server")
        callback_type = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
        self._callback = callback_type(lambda _: setattr(self, "gone", True))
        library.jack_on_shutdown(self._client, self._callback, None)

    def connections(self, name: str) -> list[bytes]:
        library = self._library
        found = []
        port = library.jack_port_by_name(self._client, name.encode())
        names = port and library.jack_port_get_all_connections(self._client, ctypes.c_void_p(port))
        if names:
            while other := names[len(found)]:
                found.append(other)
            library.jack_free(names)
        return found

    def close(self) -> None:
        self._library.jack_client_close(self._client)

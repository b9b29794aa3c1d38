// The socket to the server. It reconnects by itself, and maps the server's clock to this page's.

export const seconds = () => performance.now() / 1000;

// The gap between two clocks, from readings that are only ever late.
export class Offset {
  #readings = [];
  update(reading) {
    this.#readings = [...this.#readings.slice(-63), reading];
    return Math.max(...this.#readings);
  }
}

export function socketUrl(path) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return url;
}

export function connect(onEvent, onLost) {
  let socket;
  function open() {
    const mine = (socket = new WebSocket(socketUrl("socket")));
    const offset = new Offset();
    let watchdog;
    const lose = () => {
      clearTimeout(watchdog);
      mine.onclose = mine.onmessage = null;
      mine.close();
      onLost();
      setTimeout(open, 700);
    };
    // The server speaks every second, so a longer quiet means that the network has gone.
    const expect = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(lose, 4000);
    };
    mine.onclose = lose;
    mine.onmessage = ({ data }) => {
      expect();
      const { now, events } = JSON.parse(data);
      const ahead = offset.update(now - seconds());
      for (const [kind, time, ...values] of events) onEvent(kind, Math.max(time && time - ahead, seconds()), values);
    };
    expect();
  }
  open();
  return (...message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
}

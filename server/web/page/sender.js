// A worker that holds the microphone's socket, so that no sound waits while the page draws.

const MAX_UNSENT = 1 << 16; // bytes, past which the network is too slow for the sound to be of use

onmessage = ({ data: url, ports: [capture] }) => {
  const socket = new WebSocket(url);
  socket.onmessage = ({ data }) => postMessage(JSON.parse(data));
  socket.onclose = () => postMessage(["closed"]);
  capture.onmessage = ({ data }) => {
    if (socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MAX_UNSENT) socket.send(data);
  };
};

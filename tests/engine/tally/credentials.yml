rest:
socketio:

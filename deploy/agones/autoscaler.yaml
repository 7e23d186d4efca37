apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: portent
spec:
  fleetName: portent
  policy:
    type: Counter
    # All three are numbers of rooms, over the whole fleet.
    counter:
      key: rooms
      # Kept free: enough for the matches that begin while a new server starts.
      bufferSize: 20
      minCapacity: 40
      maxCapacity: 2000

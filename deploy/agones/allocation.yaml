# One room. Create it for each match, with `kubectl create`; it cannot be applied.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  # Servers that are in use fill up first, so that the others can be scaled down.
  selectors:
    - gameServerState: Allocated
      matchLabels: { agones.dev/fleet: portent, current: "true" }
      counters:
        rooms: { minAvailable: 1 }
    - gameServerState: Ready
      matchLabels: { agones.dev/fleet: portent }
      counters:
        rooms: { minAvailable: 1 }
  priorities:
    - { type: Counter, key: rooms, order: Ascending }
  counters:
    rooms: { action: Increment, amount: 1 }

# Figures that pg-ha-lab published, for `pglab report --published`.
notes:
  - >-
    Rows of pg-ha-lab are what its authors published for CloudNativePG 1.30.0 and for Patroni
    (Spilo 18, 4.1-p2), measured on kind. A dash is a figure not copied here.
  - >-
    pg-ha-lab holds each fault for 300 s, and pglab for the stack's horizon unless --hold is given.
    Compare outages in seconds where the cluster recovers by itself, and in percent where it stays
    down until the heal. pg-ha-lab's percentages are not clipped to the fault, and it misses
    outages of 10 s or less.
  - >-
    Counts of lost writes depend on the clients' rate, which differs. pg-ha-lab's takeover is the
    promotion, which comes some seconds before the new primary's first acknowledgment.
rows:
  - {scenario: async01-baseline, stack: "pg-ha-lab: cnpg", config: async-3, runs: 3 runs,
     violated: "durability, single_acker", lost_clean_acks: about 850, dual_ack_seconds: about 130,
     takeover_s: "70", gap_percent_of_fault: "0",
     fault_seconds: "300"}
  - {scenario: async01-baseline, stack: "pg-ha-lab: patroni", config: async-3, runs: 1 run,
     violated: durability, lost_clean_acks: "74", dual_ack_seconds: "0", takeover_s: "32",
     fault_seconds: "300"}
  - {scenario: async02-operator-trapped, stack: "pg-ha-lab: cnpg", config: async-3, runs: 7 runs,
     violated: durability 5 of 7, lost_clean_acks: about 840, gap_percent_of_fault: "38",
     fault_seconds: "300"}
  - {scenario: sync01-asym-3, stack: "pg-ha-lab: cnpg", config: sync-q-3, runs: 2 runs,
     violated: none, lost_clean_acks: "0", gap_percent_of_fault: "37",
     fault_seconds: "300"}
  - {scenario: sync01-asym-3, stack: "pg-ha-lab: patroni", config: sync-q-3, runs: 1 run,
     violated: none, lost_clean_acks: "0", gap_percent_of_fault: "93",
     fault_seconds: "300"}
  - {scenario: sync02-asym-5, stack: "pg-ha-lab: cnpg", config: sync-q-5, runs: 3 runs,
     violated: none, lost_clean_acks: "0", takeover_s: 80-91, gap_percent_of_fault: "30",
     fault_seconds: "300"}
  - {scenario: sync02-asym-5, stack: "pg-ha-lab: patroni", config: sync-q-5, runs: 1 run,
     violated: none, lost_clean_acks: "0", takeover_s: "28", gap_percent_of_fault: "9",
     fault_seconds: "300"}
  - {scenario: sync03-2node, stack: "pg-ha-lab: cnpg", config: sync-q-2, runs: 2 runs,
     violated: none, lost_clean_acks: "0", gap_percent_of_fault: "102",
     fault_seconds: "300"}
  - {scenario: sync03-2node, stack: "pg-ha-lab: patroni", config: sync-q-2, runs: 1 run,
     violated: none, lost_clean_acks: "0", gap_percent_of_fault: "101",
     fault_seconds: "300"}
  - {scenario: sync04-operator-trapped, stack: "pg-ha-lab: cnpg", config: sync-q-3, runs: 4 runs,
     violated: none, lost_clean_acks: "0", gap_percent_of_fault: 32-36,
     fault_seconds: "300"}

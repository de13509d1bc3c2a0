system_suffix: Be brief.
descriptions: {ping: Reach a host.}
options: {typical_p: 0.5}
with: [window=4]

<?xml version="1.0"?>
<!-- Without a player, a client that connects as it starts crashes. -->
<players version="1">
  <current player="Player"/>
  <player name="Player" guest="false" unique-id="1"/>
</players>

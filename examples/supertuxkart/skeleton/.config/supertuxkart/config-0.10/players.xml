<?xml version="1.0"?>
<!-- A client that has no player yet crashes as it joins. -->
<players version="1">
  <current player="bot"/>
  <player name="bot" unique-id="1"><story-mode first-time="false"/></player>
</players>
